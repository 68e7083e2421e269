import json

import pytest

from icuas26_evaluation.cli.main import main


class Command:
    """Runs `icuas26-eval` and holds it to the exit status and to strict JSON."""

    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, *words, status=0):
        actual = main([str(word) for word in words])
        printed = self._capsys.readouterr()
        assert actual == status, printed.err
        return printed

    def text(self, *words):
        return self.run(*words).out

    def json(self, *words, status=0):
        return json.loads(self.run(*words, "--json", status=status).out, parse_constant=pytest.fail)

    def error(self, *words):
        (message,) = self.run(*words, status=2).err.splitlines()
        return message


@pytest.fixture
def cli(capsys):
    return Command(capsys)
