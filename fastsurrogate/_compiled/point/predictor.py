from ...models.predictor import Predictor as Predictor
