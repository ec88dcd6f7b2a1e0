"""The findings about rows that repeat each other, or share a group across the user's split."""

import numpy as np
import pandas as pd

from tabgauge.core.dataset import Dataset
from tabgauge.core.findings import Finding
from tabgauge.study.copies import row_hashes
from tabgauge.study.roles import Named
from tabgauge.study.shares import Share


def group_findings(data: Dataset, is_test: np.ndarray, named: Named) -> list[Finding]:
    if named.group is None:
        return []
    count = int(np.isin(data.groups[is_test], data.groups[~is_test]).sum())
    finding = Finding(
        code="test-overlap",
        columns=(named.group,),
        level="warning",
        message=f"{count:,} of the test rows share their '{named.group}' with a training row, so "
        "the score may flatter the model.",
        korean=f"시험 행 {count:,}개의 '{named.group}' 값이 학습 행과 같아서 점수가 실제보다 좋을 수 "
        "있습니다.",
    )
    return [finding] if count else []


def _seen_in_training(share: Share) -> int:
    assert share.own_test is not None
    hashes = row_hashes(share.data.inputs)
    return int(np.isin(hashes[share.own_test.test], hashes[share.own_test.train]).sum())


def _recurring(data: Dataset) -> int:
    """The rows whose inputs also occur in another group."""
    spread = pd.Series(data.groups).groupby(row_hashes(data.inputs)).transform("nunique")
    return int((spread > 1).sum())


def copy_findings(shares: list[Share], named: Named) -> list[Finding]:
    if shares[0].own_test is not None:
        count = sum(map(_seen_in_training, shares))
        finding = Finding(
            code="test-overlap",
            level="warning",
            message=f"{count:,} of the test rows have the same inputs as a training row, so the "
            "score may flatter the model.",
            korean=f"시험 행 {count:,}개의 입력이 학습 행과 같아서 점수가 실제보다 좋을 수 있습니다.",
        )
    elif named.group is not None:
        count = 0 if named.rule == "time" else sum(_recurring(share.data) for share in shares)
        finding = Finding(
            code="copies",
            columns=(named.group,),
            message=f"{count:,} of the rows have inputs that recur under too many values of "
            f"'{named.group}' to stay in one fold. Their score is that of a new '{named.group}' "
            "at known inputs.",
            korean=f"{count:,}개 행은 같은 입력이 여러 '{named.group}' 값에 걸쳐 있어 한 폴드에 모을 수 "
            f"없었습니다. 이 행들의 점수는 이미 본 입력을 새 '{named.group}'에서 예측한 결과입니다.",
        )
    else:
        count = sum(len(share.data) - len(np.unique(share.data.groups)) for share in shares)
        finding = Finding(
            code="copies",
            message=f"{count:,} of the rows repeat another row's inputs or recipe. Copies were never "
            "split between training and scoring.",
            korean=f"{count:,}개 행이 다른 행과 입력(또는 배합)이 같습니다. 같은 행은 학습과 평가에 "
            "나뉘지 않도록 했습니다.",
        )
    return [finding] if count else []
