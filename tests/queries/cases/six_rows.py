"""Rows of the sample with other provenance, one repeated under other kernel names, and one cut off."""


def build(request):
    sample = request.getfixturevalue("sample_rows")

    def row(uuid, name, repo=None, stars=None, licenses=(), edit=str):
        code = {"python_code": sample[name]["python_code"], "triton_code": edit(sample[name]["triton_code"])}
        provenance = {"repo_name": repo, "stars": stars, "licenses": licenses, "sha": repo and f"c{uuid}"}
        return {"uuid": uuid, "entry_point": name} | code | provenance

    return request.getfixturevalue("make_index")(
        [
            row(1, "ConvThenRelu", "Vision/nets", 5, ["MIT", "Apache-2.0"]),
            row(2, "StackedPerceptron", "Vision/nets", 7, ["MIT"]),
            row(3, "InputShapedLikeWeight", "lab/ops", 1, ["MIT"]),
            row(4, "InputShapedLikeWeight", "lab/ops", 1, ["MIT"], lambda code: code.replace("exp_0", "exp_9")),
            row(5, "KeepsTopTwo"),
            row(6, "GatedSwish", "lab/ops", 1, ["MIT"], lambda code: code[: code.index("in_ptr0")]),
        ]
    )
