"""The decimal mark and the date order: one of each holds for a whole column, and the cells vote on it."""

from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from inlier._readers.detect.steady import steady, tallies, windows
from inlier._readers.files import numbers, times
from inlier._readers.files.layout import CLUE_ROWS, TextRow, counted
from inlier._readers.files.options import NO_SEPARATOR, flag
from inlier._readers.files.table import Clues

_MAJORITY = 10  # votes for a choice, for each one against it
_FEW = 50  # Votes are few if there are this many doubtful cells to each, and may then be slips of the hand.
_SLIPS = 2  # So few votes never overrule custom.
_LANDSLIDE = 2000  # So many votes let the cells be read before all are counted.
_SAMPLE_CELLS = 20_000
_EXPONENT = r"[eE]\D?\d+$"  # under which two numbers can round to one float
_PLAIN, _ALIKE, _DOUBTFUL = "plain", "alike", "doubtful"


class Convention:
    """A cell's class is a choice if only that one reads it. It is doubtful if the two read it differently."""

    option: str
    choices: tuple[str, str]
    _depends: str  # matches every cell whose reading depends on the choice
    _customs: tuple[str, ...]  # patterns of doubtful cells, each a class of its own
    _what: str
    _example: str

    def __init__(self, declared: str | None, *, is_open: bool) -> None:
        self.chosen, self.is_open = declared, is_open and declared is None
        self._tally: Counter[str] = Counter()
        self._landslide = self.rivals = 0

    @staticmethod
    def _read(cells: pl.Series, choice: str) -> pl.Series:
        raise NotImplementedError

    def _by_custom(self, tally: Counter[str], has_commas: bool) -> str | None:
        raise NotImplementedError

    def _on_few_votes(self, choice: str) -> str | None:
        """The choice where nothing else speaks for either."""
        return choice

    def can_read(self, cells: pl.Series) -> bool:
        """Whether a batch can be read now. If not, it must be among those given to `settle`."""
        if not self.is_open:
            return True
        if not cells.str.contains(self._depends).any():
            self.count_plain(int(cells.str.contains("[0-9]").sum()))
            return True
        if len(cells) >= _LANDSLIDE:
            sample = self._counted(cells.head(_SAMPLE_CELLS))
            loser, winner = sorted(self.choices, key=sample.__getitem__)
            if sample[winner] >= max(_LANDSLIDE, _MAJORITY * sample[loser]):
                self.chosen, self.is_open, self._landslide = winner, False, sample[winner]
        return not self.is_open

    def count_plain(self, count: int) -> None:
        self._tally[_PLAIN] += count

    def count_rivals(self, unreadable: pl.Series) -> None:
        """Count the cells that only the other choice would have read."""
        if self.chosen in self.choices and len(unreadable):
            self.rivals += self._counted(unreadable)[self.choices[self.chosen == self.choices[0]]]

    def settle(self, column: str, clues: Clues, put_off: Iterable[pl.Series]) -> None:
        """Choose, now that there are no more rows, or refuse."""
        if not self.is_open:
            return
        tally, self.is_open = self._tally, False
        for cells in put_off:
            tally.update(self._counted(cells))
        votes = [tally[choice] for choice in self.choices]
        if not any(votes) and not self._doubtful(tally):
            # Either reads the cells alike, but the strict reader needs one for 04/04/2024.
            self.chosen = self.choices[0] if tally[_ALIKE] else None
            return
        shown: list[str | None] = [None]
        if self._doubtful(tally) > _FEW * (max(votes) - 1):
            shown = list(dict.fromkeys(map(self._clue, windows(self._shown(clues.first_rows), CLUE_ROWS))))
        has_commas = sorted({each in (",", NO_SEPARATOR, None) for each in clues.separators})
        self.chosen = steady(self._decide, has_commas, tallies(tally), shown)
        if self.chosen is None and all(votes):
            raise self._refusal(f"column {column!r} mixes two {self._what}s")
        if self.chosen is None:
            few = f"shows its {self._what} in only {counted(max(votes), 'cell')}"
            problem = few if any(votes) else f"does not show its {self._what}"
            raise self._refusal(f"column {column!r} {problem} ({self._example})")

    def _decide(self, has_commas: bool, tally: Counter[str], clue: str | None) -> str | None:
        loser, winner = sorted(self.choices, key=tally.__getitem__)
        votes, doubtful = tally[winner], self._doubtful(tally)
        if votes < _MAJORITY * tally[loser] or not votes + doubtful:
            return None
        if doubtful <= _FEW * votes:
            return winner
        usual = clue or self._by_custom(tally, has_commas)
        if votes > _SLIPS:
            return winner if usual in (winner, None) else None
        return usual or (self._on_few_votes(winner) if votes else None)

    def _classes(self, cells: pl.Series) -> pl.Series:
        first, second = (self._read(cells, choice) for choice in self.choices)
        doubts = (pl.when(cells.str.contains(each)).then(pl.lit(each)) for each in self._customs)
        found = (
            pl.when((first != second) | ((first == second) & cells.str.contains(_EXPONENT)))
            .then(pl.coalesce(*doubts, pl.lit(_DOUBTFUL)))
            .when(first == second)
            .then(pl.lit(_ALIKE))
            .when(first.is_not_null())
            .then(pl.lit(self.choices[0]))
            .when(second.is_not_null())
            .then(pl.lit(self.choices[1]))
        )
        return pl.select(found).to_series()

    def _counted(self, cells: pl.Series) -> Counter[str]:
        depends = cells.str.contains(self._depends)
        found = Counter(dict(self._classes(cells.filter(depends)).drop_nulls().value_counts().iter_rows()))
        return found + Counter({_PLAIN: int(cells.filter(~depends).str.contains("[0-9]").sum())})

    def _doubtful(self, tally: Counter[str]) -> int:
        return sum(tally[each] for each in (*self._customs, _DOUBTFUL))

    def _is_all(self, tally: Counter[str], *customs: str) -> bool:
        """Whether next to all of the doubtful cells are of these patterns."""
        count = sum(tally[each] for each in customs)
        return count >= _MAJORITY * (self._doubtful(tally) - count)

    def _shown(self, rows: Sequence[TextRow]) -> list[str | None]:
        """The choice that each row's cells show, in any column."""
        cells = pl.Series(list({cell for row in rows for cell in row}), dtype=pl.String)
        classes = dict(zip(cells, self._classes(cells), strict=True))
        votes = [{classes[cell] for cell in row} & set(self.choices) for row in rows]
        return [each.pop() if len(each) == 1 else None for each in votes]

    def _clue(self, shown: list[str | None]) -> str | None:
        loser, winner = sorted(self.choices, key=shown.count)
        votes = shown.count(winner)
        return winner if votes >= max(1, _MAJORITY * shown.count(loser), len(shown) / 10) else None

    def notes(self, column: str, readable: int) -> list[str]:
        """Remarks once the column is read. Refuses if later rows overturned a landslide."""
        if self._landslide and (self.rivals + 1 >= self._landslide or self.rivals * _MAJORITY > readable):
            raise self._refusal(f"column {column!r} mixes two {self._what}s")
        if self.chosen is None:
            return []
        chosen = f"column {column!r}: took the {self._what} to be {self.chosen!r}"
        remedy = f"pass {flag(self.option)} if that is wrong"
        notes, votes = [], self._landslide or self._tally[self.chosen]
        if self._doubtful(self._tally) > _FEW * votes:
            ground = (
                f" on the word of {counted(votes, 'cell')}" if votes else ", which its own cells do not show"
            )
            notes.append(f"{chosen}{ground}; {remedy}")
        if self.rivals:
            notes.append(f"{chosen}, but {counted(self.rivals, 'cell')} would need the other; {remedy}")
        return notes

    def _refusal(self, problem: str) -> ValueError:
        first, second = self.choices
        typed = "--" + self.option.replace("_", "-")
        return ValueError(
            f"{problem}: pass {typed} {first!r} or {typed} {second!r} ({self.option}= in Python)"
        )


class DecimalMark(Convention):
    option, choices, _depends = "decimal", (".", ","), "[.,\uff0e\uff0c]"
    _what, _example = "decimal mark", "a comma or point before three digits may also mark thousands"
    _customs = _DOLLARS, _COMMA, _POINT = r"^[-(]?[$£].*,", "[,]", "[.]"

    @staticmethod
    def _read(cells: pl.Series, choice: str) -> pl.Series:
        return numbers.floats(cells, choice)

    def _by_custom(self, tally: Counter[str], has_commas: bool) -> str | None:
        if self._is_all(tally, self._DOLLARS):
            return "."
        if not has_commas:
            return None
        # Where commas separate fields, the point is the mark. But fixed decimals leave no bare integers,
        # and thousands do, so 1.234 is doubted beside 987, and "1,234" is doubted without it.
        if self._is_all(tally, self._POINT):
            return None if tally[_PLAIN] and tally[self._POINT] >= 5 else "."
        return "." if self._is_all(tally, self._DOLLARS, self._COMMA) and tally[_PLAIN] else None

    def _on_few_votes(self, choice: str) -> None:
        """One mistyped amount must not make the others a thousand times too large."""


class DateOrder(Convention):
    option, choices, _depends = "date_order", ("dmy", "mdy"), times.NEEDS_ORDER
    _what, _example = "date order", "only a day above 12 shows it"
    _customs = (r"^[0-9]+\. ?[0-9]+\. ?[0-9]{4}",)

    @staticmethod
    def _read(cells: pl.Series, choice: str) -> pl.Series:
        return times.moments(cells, choice)["local"]

    def _by_custom(self, tally: Counter[str], has_commas: bool) -> str | None:
        # Wherever dates are written with points, the day comes first.
        return "dmy" if self._is_all(tally, *self._customs) else None
