"""Four rows of the sample, with their patterns."""

from kernelindex.analysis.analyze import analyze


def build(request):
    sample = request.getfixturevalue("sample_rows")
    names = ["ConvThenRelu", "StackedPerceptron", "ShortRunningTotal", "TinyOutput"]
    db = request.getfixturevalue("make_index")([sample[name] | {"uuid": n} for n, name in enumerate(names, 1)])
    analyze(db)
    return db
