"""The peers' side of networks_speed.py, and the tables that both sides read.

It runs in an environment with keras, tensorflow-cpu, torch and pytabkit, and prints one JSON line.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

TABLES = {
    "concrete": ("tables/concrete.csv", "compressive_strength"),
    "kin8nm": ("uci/kin8nm.csv", "y"),
    "california": ("tables/california.csv", "median_house_value"),
}
LEVELS = (0.1, 0.5, 0.9)


def fold_of(data, name, fold):
    """Training inputs, training target, test inputs and test target of one of three folds."""
    path, target = TABLES[name]
    x = pd.read_csv(data / "data" / path)
    y = x.pop(target).to_numpy(float)
    x = x.fillna(x.median(numeric_only=True))  # RealMLP takes no gaps.
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    test = np.random.RandomState(0).permutation(len(y)) % 3 == fold
    return x[~test], y[~test], x[test], y[test]


def reference_split(data):
    """The 274 training, 59 validation and 59 test cars."""
    from sklearn.model_selection import train_test_split

    cars = pd.read_csv(data / "data/tables/mpg.csv").dropna().drop(columns="name")
    train, rest = train_test_split(cars, test_size=0.30, random_state=42)
    return train, *train_test_split(rest, test_size=0.50, random_state=42)


def rmse(truth, predicted):
    return float(np.sqrt(np.mean((np.asarray(truth) - np.ravel(predicted)) ** 2)))


def realmlp(data, name, fold):
    import torch
    from pytabkit import RealMLP_TD_Regressor

    torch.set_num_threads(1)
    x, y, test_x, test_y = fold_of(data, name, int(fold))
    start = time.process_time()
    model = RealMLP_TD_Regressor(random_state=0, n_threads=1, device="cpu").fit(x, y)
    return {"seconds": time.process_time() - start, "rmse": rmse(test_y, model.predict(test_x))}


def keras_reference(data):
    import keras
    from keras import layers, ops

    def pinball(y, raw):
        steps = ops.concatenate([raw[:, :1], ops.softplus(raw[:, 1:])], axis=1)
        miss, levels = y - ops.cumsum(steps, axis=1), np.float32(LEVELS)
        return ops.mean(ops.maximum(levels * miss, (levels - 1) * miss), axis=1)

    def gaussian(y, raw):
        deviation = ops.softplus(raw[:, 1:]) + 1e-6
        return ops.log(deviation) + 0.5 * ((y - raw[:, :1]) / deviation) ** 2

    def network(outputs, loss):
        stack = []
        for width in (64, 32):
            l2 = keras.regularizers.L2(1e-4)
            stack += [layers.Dense(width, "relu", kernel_regularizer=l2), layers.Dropout(0.2)]
        model = keras.Sequential([*stack, layers.Dense(outputs)])
        model.compile(keras.optimizers.Adam(1e-3), loss)
        return model

    train, validation, test = reference_split(data)
    cars = pd.get_dummies(pd.concat([train, validation, test]), dtype=float)
    y = cars.pop("mpg").to_numpy(np.float32)[:, None]
    a, b = len(train), len(train) + len(validation)
    x = ((cars - cars[:a].mean()) / cars[:a].std()).to_numpy(np.float32)
    keras.utils.set_random_seed(0)
    start, errors, epochs = time.process_time(), {}, {}
    heads = {"point": (1, "mse"), "quantile": (3, pinball), "gaussian": (2, gaussian)}
    for head, build in heads.items():
        stop = keras.callbacks.EarlyStopping(patience=30, restore_best_weights=True)
        watch = {"validation_data": (x[a:b], y[a:b]), "callbacks": [stop]}
        network(*build).fit(x[:a], y[:a], 32, 500, verbose=0, **watch)
        model, epochs[head] = network(*build), stop.best_epoch + 1
        model.fit(x[:b], y[:b], 32, epochs[head], verbose=0)
        raw = np.asarray(model(x[b:]))
        centre = raw[:, 0] + (np.logaddexp(raw[:, 1], 0) if head == "quantile" else 0)
        errors[head] = rmse(y[b:, 0], centre)
    return {"seconds": time.process_time() - start, "rmse": errors, "epochs": epochs}


if __name__ == "__main__":
    case, data, *arguments = sys.argv[1:]
    run = {"realmlp": realmlp, "reference": keras_reference}[case]
    print(json.dumps(run(Path(data), *arguments)))
