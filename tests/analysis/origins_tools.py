"""Real git repositories, and a module as its author wrote it and as KernelBook holds it."""

import os
import subprocess

MIT = """MIT License

Copyright (c) 2020 The nets authors

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files. The above copyright notice shall be included.
"""
GPL = "GNU GENERAL PUBLIC LICENSE\nVersion 3, 29 June 2007\nCopyright (C) 2007 Free Software Foundation, Inc.\n"
UPSTREAM = '''# Copyright 2019 The gate authors
import torch
from torch import nn


class Gate(nn.Module):
    """Gates."""
    def __init__(self, size: int, eps=1e-3,):
        super().__init__()  # first
        self.linear = nn.Linear(size,
                                size).cuda()
        self.eps, self.mode = (eps, "soft")

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        print("shape (", x.shape)
        ones = torch.ones(4).to(torch.device("cuda"))
        return (x * torch.sigmoid(self.linear(x))) + ones * (
            self.eps)

# the end
'''
REWRITTEN = '''import torch
from torch import nn


class Gate(nn.Module):
    """Gates."""

    def __init__(self, size: 'int', eps=0.001):
        super().__init__()
        self.linear = nn.Linear(size, size)
        self.eps, self.mode = eps, 'soft'

    def forward(self, x: 'torch.Tensor') ->torch.Tensor:
        None
        ones = torch.ones(4)
        return x * torch.sigmoid(self.linear(x)) + ones * self.eps


def get_inputs():
    return [torch.rand([4, 4])]


def get_init_inputs():
    return [[], {'size': 4}]
'''
OTHER = "class Gate(nn.Module):\n    def forward(self, a, b):\n        return torch.where(a > 0, a, b)\n"


def git(folder, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(["git", *identity, "-C", folder, *map(str, args)], text=True, env=env).strip()


def commit(folder, files):
    """Write the files, commit them, and give the commit."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


def row(repo_name, sha, **more):
    base = {"entry_point": "Gate", "python_code": REWRITTEN, "licenses": ["MIT"]}
    return base | {"repo_name": repo_name, "sha": sha} | more
