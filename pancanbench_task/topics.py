"""Each question's topic, among the six categories of the dataset card.

These labels are model-labelled: a language model read each question and chose one category. They
are not the authors' labels, which are not published, and no clinician has checked them.
"""

from clinical_evals.records import fingerprint

_QUESTIONS = {
    "Treatment & Clinical Trials": (
        1, 2, 3, 7, 10, 18, 21, 24, 25, 28, 29, 31, 39, 42, 43, 46, 47, 48, 49, 56, 61, 68, 73, 75,
        77, 78, 87, 91, 93, 95, 98, 100, 110, 115, 118, 123, 126, 130, 131, 136, 142, 143, 145, 146,
        153, 164, 171, 189, 210,
    ),
    "Diagnosis & Screening": (
        12, 13, 22, 32, 33, 34, 36, 38, 40, 59, 60, 86, 96, 108, 149, 167, 174, 181,
    ),
    "Supportive & Palliative Care": (
        4, 6, 8, 9, 19, 23, 50, 52, 54, 55, 57, 58, 63, 64, 65, 66, 67, 69, 71, 72, 79, 81, 82, 84,
        88, 92, 94, 99, 101, 102, 104, 106, 113, 116, 117, 120, 121, 124, 125, 127, 129, 133, 134,
        135, 137, 138, 139, 148, 150, 152, 155, 158, 159, 162, 163, 165, 168, 169, 173, 175, 179,
        184, 188, 193, 198, 205, 208, 212, 215, 218, 222, 225, 228, 233, 237, 240, 243, 245, 248,
        251, 254, 257, 260, 263, 266, 269, 272, 275, 278, 281,
    ),
    "Genetics & Risk": (
        5, 11, 20, 26, 27, 30, 37, 111, 128, 140, 156, 176,
    ),
    "Side Effects & Symptom Management": (
        14, 15, 16, 17, 35, 41, 44, 45, 51, 53, 62, 70, 74, 76, 80, 83, 85, 89, 90, 97, 103, 105,
        107, 109, 112, 114, 119, 122, 132, 141, 144, 147, 151, 154, 160, 166, 177, 182, 186, 191,
        195, 199, 200, 203, 230,
    ),
    "Mechanistic / Research Topics": (
        157, 161, 170, 172, 178, 180, 183, 185, 187, 190, 192, 194, 196, 197, 201, 202, 204, 206,
        207, 209, 211, 213, 214, 216, 217, 219, 220, 221, 223, 224, 226, 227, 229, 231, 232, 234,
        235, 236, 238, 239, 241, 242, 244, 246, 247, 249, 250, 252, 253, 255, 256, 258, 259, 261,
        262, 264, 265, 267, 268, 270, 271, 273, 274, 276, 277, 279, 280, 282,
    ),
}  # fmt: skip

TOPICS: dict[int, str] = {
    number: topic for topic, numbers in _QUESTIONS.items() for number in numbers
}

# `_question_hash` of each of the benchmark's questions, from 1 to 282.
_QUESTION_HASHES = """
4a5d5c09 57d7f5cc b84b7e92 26634361 76af7593 f9876daa f7c7c5d3 9833b245 91920075 4a01a417
49233448 375b65e8 67dd97f1 8797c7e2 d9d2e4cf 2153993c d9f7a45b a7960412 3db356c1 450292c0
4b4b83a6 50cf6c2e 04d9511e 4298e9c0 10b476aa ad35c963 622095d5 c32e4883 6768dd11 6a966cc6
6e2597db 8806d968 520ae82d da43e45e c7908231 a3ba9a4e 91221df1 57bfe35e 03d04cda 6383d490
2aec1d1c 84b457fd 44439b65 727e9b54 43e4bb24 c288f7f0 fff4ccef 709aa919 41f57190 7697308b
a7a55068 a6034d30 c1435ce3 dceaa0c1 49fa1d9c 7340bfd5 e189a767 31464f75 bc58960b 34f997b9
2ae61c74 fff6e66b 340a4596 c8fc9f6d 289c18ad 5e3ad324 db563b8b e9627f01 f8e65f8f 4a5afc6f
b970c6d6 49b81c1a 1affa9b6 b04f2c2b 2e5054a2 cd7ecfb4 c98a6093 ec51cb7e 4b055d33 fa9db140
326b82b0 4b69c6e8 d141dfb1 8cb2293c 20e00116 1db97c70 a12788ae d2cd2540 6dee637e c9a96c0e
5f627d38 09c425ce 399a5929 bb4b7c88 441be919 b2e15ebe 2c19d61b dfad4c74 c774a43b 84127157
5ef359b4 104d5a7d 1c5e2f8d e506ae0e a1794da8 ddafebad 91e3af34 e392e695 b2a471c7 436523cb
725f5795 a492b9d9 5d6bd6dc 2eebc1dd 0f61c400 21a1d918 64ea9aef 6a62405a ae827e4c 30492717
41a53abd c762ec4d 88771b5a d0e02f69 21ccace9 d8bb9780 d70de385 ff8bed76 7b10c485 6f9e0fd5
bdea9063 0ca765bc e32da2a1 417f6c9a 24bda445 f666af4e 1f85578d 2467cafc 8a922b8e 93d81543
2c907770 02fc50c5 e82a3bef 36968946 e8c9cc6e e570b35a c73ab0dc dc6c3db0 c2f436ee b588683b
a65fa0b0 f111d019 e130376c 690569d8 b6cabc3c 097f1d1f 8079ed4a ba43e9ef 6b5b901d 4b15e539
043c2cb5 700fef46 571c931c c4816003 9170c7ce 0026143d 5f48dd0f f027da83 73db8415 ba39fdb0
90f9648c 1a90eab4 e8b8ab7d 0e52f97f e66aa39c 501e72c0 493b8d3a 1be11a09 fb313cf4 8561b2b3
e9c3ae95 1b5efcc8 786e0433 ab47588a 349ecb26 1e5749ec 36e4197f d91028bb 18f94df5 8b331b55
4ee33b8b 4dabf323 99566ab6 5eacc9a0 80724d24 e9f6fb73 629b4a02 35fffa75 96c05315 59adf16d
e066a062 005f0693 396b4df7 f4d4af67 c21d2253 d4d17ddf ee7341ef 540dcc69 9b755767 387e0583
4907113a f67a75c3 c165eb7d 212f181a efd3930f dd007ff7 ad2c87dc 01a9100d 76ab5958 b3af0fff
3ac52b3b 02b56da6 3193f5cf a37197ab 8d64756e b51dfe2d a8c1a917 176e9d1c 19a8af88 f39c142b
a7bfe6fe e16627e5 d778a0f5 57bea2bb 027c34a0 d38c496d c2c52f65 8fb36109 8ca09ea2 005b1ac0
bf95f963 83dcf07d 0882170f d78578a4 02ee750a 8ae53571 47d64565 0886aece 8e2a1090 0d669680
9d4748fd b9441c5a bb9da69a e4a94e77 cd693e70 9838a064 aa52accc 89bfd52e 525a2183 08572b96
404e522d ebfc7b39 e243f3a7 5d9f2049 28217557 746dfbe2 c4c116a5 43029297 3b4c1f23 bc6f4dfe
155dccd9 b7665f46 ba7b2899 921e585d d877a77b 3815af29 c83716b8 e60ae78f 6e242e92 52f309d1
3065bf4c 86bb7f68
"""
_NUMBERS = {digest: number for number, digest in enumerate(_QUESTION_HASHES.split(), 1)}


def topic_of(question: str) -> str | None:
    """The topic of one of the benchmark's questions, found by its text in a user's own file."""
    number = _NUMBERS.get(_question_hash(question))
    return TOPICS[number] if number else None


def _question_hash(question: str) -> str:
    return fingerprint(" ".join(question.casefold().split()))[:8]
