"""What each published data set holds, who made it, and where it is kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase

import pandas as pd

from ocq.datasets.sources import OpenML, WebFile


@dataclass(frozen=True)
class Published:
    """The facts about one data set. A `source` of None means that scikit-learn ships it."""

    features: int
    class_sizes: Mapping[str, int]
    positive: str | int
    credit: str
    source: OpenML | WebFile | None
    sample_size: int | None = None


_UCI = "UCI Machine Learning Repository"
_SAC = "dos Reis, Maletzke and Batista, SAC 2018"
_UCI_FILES = "https://archive.ics.uci.edu/static/public"
_AUTHORS = "https://raw.githubusercontent.com/denismr"
_CONTEXTS = (
    f"{_AUTHORS}/Classification-and-Counting-with-Recurrent-Contexts/"
    "56513998f72b2ab24fc97b427b60adc6ff642e78/codeAndData/data"
)
_STREAMS = (
    f"{_AUTHORS}/Unsupervised-Context-Switch-For-Classification-Tasks/"
    "4f41d76f3cfd601b6078416d8404e139aff5bdeb/data"
)
_LETTER_SIZES = (
    *(789, 766, 736, 805, 768, 775, 773, 734, 755, 747, 739, 761, 792),
    *(783, 753, 803, 783, 758, 748, 796, 813, 764, 752, 787, 786, 734),
)
_PEN_DIGIT_SIZES = (1143, 1143, 1144, 1055, 1144, 1055, 1056, 1142, 1055, 1055)
_PULSAR_COLUMNS = (
    *("meanprof", "sd-prof", "exk-prof", "skewness-prof"),
    *("meandmsnr", "sd-dmsnr", "exk-dmsnr", "skewness-dmsnr"),
)

PUBLISHED: Mapping[str, Published] = {
    "arabic_digit": Published(
        features=26,
        class_sizes={str(digit): 880 for digit in range(10)},
        positive=0,
        sample_size=400,
        credit=f"Hammami and Bedda, {_UCI}; fixed-width version by {_SAC}",
        source=WebFile(
            f"{_CONTEXTS}/ArabicDigit.csv",
            label="digit",
            origin={"sex": "sex"},
            sha256="bc710ef7a0ba3884951435e2ad31c1e0228bbcc897f2c237fd0ee0c30eca51aa",
        ),
    ),
    "anuran_calls": Published(
        features=22,
        class_sizes={"Hylidae": 2165, "Leptodactylidae": 4420},
        positive="Hylidae",
        sample_size=500,
        credit=f"Colonna et al., {_UCI}",
        source=WebFile(
            f"{_UCI_FILES}/406/anuran+calls+mfccs.zip",
            member="Frogs_MFCCs.csv",
            label="Family",
            drop=("Genus",),
            origin={"RecordID": "recording", "Species": "species"},
            classes={"Hylidae": "Hylidae", "Leptodactylidae": "Leptodactylidae"},
        ),
    ),
    "handwritten_qg": Published(
        features=63,
        class_sizes={"g": 2010, "q": 2000},
        positive="q",
        sample_size=400,
        credit=_SAC,
        source=WebFile(
            f"{_CONTEXTS}/qg.csv",
            label="letter",
            origin={"author": "writer"},
            numbered=("author",),
            sha256="b34353a458c7930f3fb564cbd497b8f0869eb6c2b84e2cc5ac636a3319f5ee8d",
        ),
    ),
    "letter": Published(
        features=16,
        class_sizes=dict(zip(ascii_uppercase, _LETTER_SIZES, strict=True)),
        positive="W",
        sample_size=200,
        credit=f"Frey and Slate, {_UCI}",
        source=OpenML(6),
    ),
    "pendigits": Published(
        features=16,
        class_sizes={str(digit): size for digit, size in enumerate(_PEN_DIGIT_SIZES)},
        positive=5,
        sample_size=500,
        credit=f"Alpaydin and Alimoglu, {_UCI}",
        source=OpenML(32, panels=(7494, 3498)),
    ),
    "htru2": Published(
        features=8,
        class_sizes={"0": 16259, "1": 1639},
        positive=1,
        sample_size=500,
        credit=f"Lyon et al., {_UCI}",
        source=WebFile(
            f"{_UCI_FILES}/372/htru2.zip",
            member="HTRU_2.csv",
            label="class",
            header=(*_PULSAR_COLUMNS, "class"),
        ),
    ),
    "wine_quality": Published(
        features=11,
        class_sizes={"red": 1599, "white": 4898},
        positive="red",
        sample_size=500,
        credit=f"Cortez et al., {_UCI}",
        source=WebFile(
            f"{_CONTEXTS}/winequality.csv",
            label="type",
            drop=("quality",),
            classes={1: "red", 2: "white"},
            sha256="b4e87a22e5d1a3d28b40eb966ebee7dcb685d77fc1472f22fe942e4ca72ec5f9",
        ),
    ),
    "wingbeats": Published(
        features=2,
        class_sizes={"1": 7010, "2": 10298, "3": 22432, "4": 1941, "5": 59719},
        positive=3,
        credit=_SAC,
        source=WebFile(
            f"{_STREAMS}/WBFInsects.csv",
            label="species",
            drop=("context",),
            sha256="24dc3f12c69e9e3a8e206e2a361ae5937da7c3e4700579e4727a6b1ec3ef69ae",
        ),
    ),
    "diabetes": Published(
        8, {"tested_negative": 500, "tested_positive": 268}, "tested_negative", _UCI, OpenML(37)
    ),
    "heart": Published(
        13, {"absent": 150, "present": 120}, "absent", f"Statlog, {_UCI}", OpenML(53)
    ),
    "hepatitis": Published(19, {"DIE": 32, "LIVE": 123}, "LIVE", _UCI, OpenML(55)),
    "ionosphere": Published(34, {"b": 126, "g": 225}, "g", _UCI, OpenML(59)),
    "thyroid": Published(29, {"negative": 3541, "sick": 231}, "negative", _UCI, OpenML(38)),
    "sonar": Published(60, {"Mine": 111, "Rock": 97}, "Mine", _UCI, OpenML(40)),
    "wbcd": Published(
        30,
        {"benign": 357, "malignant": 212},
        "benign",
        f"Wolberg, Street and Mangasarian, {_UCI}",
        None,
    ),
}


def catalogue() -> pd.DataFrame:
    """List the data sets that `load` knows, without loading any.

    Returns
    -------
    DataFrame
        Indexed by name, with `rows`, `features`, `classes`, the `positive` class, the
        `sample_size` that dos Reis et al. (2018) used, if any, and the `credit`.

    Examples
    --------
    >>> import ocq
    >>> ocq.datasets.catalogue().loc[["letter", "htru2"], ["rows", "classes", "positive"]]
             rows  classes positive
    name
    letter  20000       26        W
    htru2   17898        2        1
    """
    rows = [
        {
            "name": name,
            "rows": sum(facts.class_sizes.values()),
            "features": facts.features,
            "classes": len(facts.class_sizes),
            "positive": facts.positive,
            "sample_size": facts.sample_size,
            "credit": facts.credit,
        }
        for name, facts in PUBLISHED.items()
    ]
    return pd.DataFrame(rows).astype({"sample_size": "Int64"}).set_index("name")
