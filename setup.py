"""What pyproject.toml cannot say: that nothing left by an earlier build or install may be used."""

from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildPy(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            # Any stray folder of our name in site-packages, which pip leaves if it holds a file that pip did not
            # install, would hide the clone from setuptools' import hook. A package on the path comes before it.
            packages = Path(self.get_finalized_command("install").install_lib)
            (packages / "fastsurrogate-clone.pth").write_text(str(Path(__file__).resolve().parent), encoding="utf-8")


# A build folder that is kept would put modules that have since been removed into the next wheel.
with TemporaryDirectory() as folder:
    setup(cmdclass={"build_py": BuildPy}, options={"build": {"build_base": folder}})
