"""The writing systems in which no space marks the end of a word, as parts of regular expressions."""

IDEOGRAPHS = r"\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = r"\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_HANGUL = r"\uac00-\ud7a3"
"""Korean has spaces, but its particles join the word before them."""

UNSPACED = IDEOGRAPHS + _KANA + _HANGUL
SPACED_LETTER = rf"[^\W{UNSPACED}]"
