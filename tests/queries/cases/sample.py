"""The bundled sample."""


def build(request):
    return request.getfixturevalue("sample_db")
