"""QARTOD's quality flags."""

PASS = 1
SUSPECT = 3
FAIL = 4
NAMES = {PASS: "pass", SUSPECT: "suspect", FAIL: "fail"}
