"""A repository whose files are changed in place, as a history is made."""

from support.repos import Repo


class EditableRepo(Repo):
    def replace(self, path, old, new):
        text = (self.path / path).read_text()
        assert old in text, f"{path} has no {old!r}"
        (self.path / path).write_text(text.replace(old, new))
        return self

    def append(self, path, text):
        (self.path / path).write_text(f"{(self.path / path).read_text()}\n\n{text}\n")
        return self
