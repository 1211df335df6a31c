"""A source with PyTorch code alone."""


def build(request):
    code = request.getfixturevalue("sample_rows")["GatedSwish"]["python_code"]
    return request.getfixturevalue("make_index")([{"python_code": code}])
