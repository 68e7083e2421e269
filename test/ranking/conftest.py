import pytest

from icuas26_evaluation.cli.main import main


@pytest.fixture
def command(capsys):
    """Runs `icuas26-eval` in this process, and gives all that it printed."""

    def command(*words, status=0):
        capsys.readouterr()
        result = main([str(word) for word in words])
        printed = "".join(capsys.readouterr())
        assert result == status, printed
        return printed

    return command
