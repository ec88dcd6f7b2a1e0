"""What the candidates' names mean, for a reader who does not know them."""

from tabgauge.report.wording import Voice

BOOSTED = ("boosted trees", "부스팅 트리")
KINDS = {
    "blend": ("weighted mean of the others", "다른 모델의 가중 평균"),
    "average": ("plain mean of several", "여러 모델의 단순 평균"),
    "selection": ("blend on a few chosen columns", "선택한 일부 열로 만든 혼합 모델"),
    "ridge": ("linear model", "선형 모델"),
    "pls": ("partial least squares", "부분 최소 제곱"),
    "gp": ("Gaussian process", "가우스 과정"),
    "svr": ("support vector machine", "서포트 벡터 회귀"),
    "tree": ("decision tree", "결정 트리"),
    "forest": ("random forest", "랜덤 포레스트"),
    "extra_trees": ("randomised trees", "무작위 트리 앙상블"),
    "lightgbm": BOOSTED,
    "xgboost": BOOSTED,
    "catboost": BOOSTED,
    "mixture": ("model of ingredient effects", "원료 효과 모델"),
    **dict.fromkeys(("mlp", "wide_deep", "tabnet", "transformer"), ("neural network", "신경망")),
}
VARIANTS = {
    "(pieces)": ("with bends", "구간별 기울기"),
    "(axes)": ("on principal components", "주성분 기준"),
    "(log)": ("on a log scale", "로그 척도"),
    "(no log)": ("on the plain scale", "원래 척도"),
    "(rare grades)": ("stressing rare grades", "드문 등급에 가중치"),
    "(shares)": ("by share of the whole", "전체 비율 기준"),
}


def described(name: str, say: Voice) -> str:
    """Empty for a model that the user brought."""
    kind, _, variant = name.partition(" ")
    if kind not in KINDS:
        return ""
    return ", ".join(say(*words) for words in (KINDS[kind], VARIANTS.get(variant)) if words)
