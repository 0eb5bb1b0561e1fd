"""`python -m fastsurrogate`."""

from fastsurrogate.cli import main

if __name__ == "__main__":
    main()
