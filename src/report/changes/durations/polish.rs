//! Tukey's median polish, which splits values into a level for each row and an effect for each
//! column. Here a column is a stretch of time, and a row is an argv or a command.
//!
//! A row's plain median would not do. A row that occurs mostly after a slowdown would take the
//! slowdown for its own level.

use crate::report::changes::statistics::median;

/// The levels change little after so many rounds.
const ROUNDS: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) row: usize,
    pub(super) column: usize,
    pub(super) value: f64,
}

/// The level of each of so many `rows`. The entries are in the order of their columns.
pub(super) fn row_levels(entries: &[Entry], rows: usize) -> Vec<f64> {
    let mut effects = vec![0.0; entries.last().map_or(0, |entry| entry.column + 1)];
    let (mut by_row, mut scratch) = (vec![Vec::new(); rows], Vec::new());
    let mut levels_under = |effects: &[f64]| -> Vec<f64> {
        by_row.iter_mut().for_each(Vec::clear);
        for entry in entries {
            by_row[entry.row].push(entry.value - effects[entry.column]);
        }
        by_row.iter_mut().map(|values| median(values)).collect()
    };
    let mut levels = levels_under(&effects);
    for _ in 0..ROUNDS {
        for column in entries.chunk_by(|one, next| one.column == next.column) {
            scratch.clear();
            scratch.extend(column.iter().map(|entry| entry.value - levels[entry.row]));
            effects[column[0].column] = median(&mut scratch);
        }
        levels = levels_under(&effects);
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_that_begins_after_a_step_does_not_take_it_for_its_level() {
        let mut entries = Vec::new();
        for column in 0..10 {
            let (rows, step) = if column < 7 { (2, 0.0) } else { (3, 5.0) };
            entries.extend((0..rows).map(|row| Entry { row, column, value: row as f64 + step }));
        }
        assert_eq!(row_levels(&entries, 3), [0.0, 1.0, 2.0]);
    }
}
