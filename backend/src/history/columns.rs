//! Columns of offsets as small numbers: what is left of each after the best of a few guesses.
//!
//! All arithmetic wraps, so any offsets come back exactly.

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, izip};
use weir_shared::history::Column;

/// A ratio is stored in so many binary places.
const PLACES: u32 = 12;
/// In place of a method: the column never changes, and nothing more is stored.
const CONSTANT: i64 = -1;

/// A column is seen as its steps or as its distances from a base, such as the ends for commits.
const VIEWS: usize = 2;
/// Each of those is guessed to be zero, the one before, or in proportion to the columns so far:
/// a topic's partitions mostly rise and fall together.
const GUESSES: usize = 3;

/// Writes or reads the like columns of a tape or a track, in order.
pub struct Columns {
    length: usize,
    /// The sum of the columns so far, in each view.
    so_far: [Vec<i64>; VIEWS],
}

pub type Numbers = std::vec::IntoIter<i64>;

pub fn next(numbers: &mut Numbers) -> Result<i64> {
    numbers.next().context("a piece of the history is cut short")
}

pub fn next_size(numbers: &mut Numbers) -> Result<usize> {
    Ok(next(numbers)?.try_into()?)
}

impl Columns {
    /// Each has `length` values, which is at least 1.
    pub fn new(length: usize) -> Self {
        Self { length, so_far: [(); VIEWS].map(|()| vec![0; length - 1]) }
    }

    pub fn write(&mut self, column: &Column, base: Option<&Column>, out: &mut Vec<i64>) {
        let is_absent = |index: &usize| column.get(*index).is_none();
        let edges = (0..self.length)
            .filter(|index| {
                is_absent(index) != index.checked_sub(1).is_some_and(|it| is_absent(&it))
            })
            .collect_vec();
        out.push(edges.len() as i64);
        out.extend(edges.iter().map(|edge| *edge as i64));

        let (values, base) = (self.filled(Some(column)), self.filled(base));
        out.push(base[0].wrapping_sub(values[0]));
        if values.iter().all_equal() {
            return out.push(CONSTANT);
        }
        let views = views(&values, &base);
        let mut best = (u32::MAX, 0, 0);
        for (view, seen) in views.iter().enumerate() {
            let sum = |values: &[i64]| values.iter().map(|value| i128::from(*value)).sum::<i128>();
            let ratio = (sum(seen) << PLACES).checked_div(sum(&self.so_far[view])).unwrap_or(0);
            for method in view * GUESSES..(view + 1) * GUESSES {
                let ratio = if method % GUESSES == 2 { ratio as i64 } else { 0 };
                let bits = |left: i64| 64 - left.unsigned_abs().leading_zeros();
                best = best.min((self.left(method, ratio, seen).map(bits).sum(), method, ratio));
            }
        }
        let (_, method, ratio) = best;
        out.extend([method as i64, ratio]);
        out.extend(self.left(method, ratio, &views[method / GUESSES]));
        self.add(views);
    }

    pub fn read(&mut self, base: Option<&Column>, numbers: &mut Numbers) -> Result<Column> {
        let edges: Vec<_> = (0..next(numbers)?).map(|_| next_size(numbers)).try_collect()?;
        let base = self.filled(base);
        let mut values = vec![base[0].wrapping_sub(next(numbers)?); self.length];
        if let Ok(method) = usize::try_from(next(numbers)?) {
            ensure!(method < VIEWS * GUESSES, "a piece of the history is damaged");
            let (ratio, mut seen) = (next(numbers)?, 0);
            for index in 1..self.length {
                seen = next(numbers)?.wrapping_add(self.guess(method, ratio, index - 1, seen));
                values[index] = match method / GUESSES {
                    0 => values[index - 1].wrapping_add(seen),
                    _ => base[index].wrapping_sub(seen),
                };
            }
            self.add(views(&values, &base));
        }
        for (from, to) in edges.into_iter().chain([self.length]).tuples() {
            values
                .get_mut(from..to)
                .context("a piece of the history is damaged")?
                .fill(Column::ABSENT);
        }
        Ok(Column(values))
    }

    fn left(&self, method: usize, ratio: i64, seen: &[i64]) -> impl Iterator<Item = i64> {
        (0..seen.len()).map(move |index| {
            let before = if index == 0 { 0 } else { seen[index - 1] };
            seen[index].wrapping_sub(self.guess(method, ratio, index, before))
        })
    }

    fn guess(&self, method: usize, ratio: i64, index: usize, before: i64) -> i64 {
        match method % GUESSES {
            0 => 0,
            1 => before,
            _ => self.so_far[method / GUESSES][index].wrapping_mul(ratio) >> PLACES,
        }
    }

    fn add(&mut self, views: [Vec<i64>; VIEWS]) {
        for (sums, seen) in self.so_far.iter_mut().zip(views) {
            sums.iter_mut().zip(seen).for_each(|(sum, seen)| *sum = sum.wrapping_add(seen));
        }
    }

    /// With a neighbour in the place of each value that is absent.
    fn filled(&self, column: Option<&Column>) -> Vec<i64> {
        let Some(column) = column else { return vec![0; self.length] };
        let mut last = column.0.iter().copied().find(|value| *value >= 0).unwrap_or(0);
        let fill = |index| {
            last = column.get(index).unwrap_or(last);
            last
        };
        (0..self.length).map(fill).collect()
    }
}

/// Of all values but the first.
fn views(values: &[i64], base: &[i64]) -> [Vec<i64>; VIEWS] {
    let minus = |(one, other): (&i64, &i64)| one.wrapping_sub(*other);
    [
        izip!(&values[1..], values).map(minus).collect(),
        izip!(base, values).skip(1).map(minus).collect(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_columns_come_back_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let (length, scale) = (random.usize(1..12), random.u32(0..63));
            let column = |_| {
                let value = |_| if random.u8(..4) == 0 { -1 } else { random.i64(0..) >> scale };
                Column((0..length).map(value).collect())
            };
            let columns = (0..5).map(column).collect_vec();
            let base = columns.first().filter(|_| length % 2 == 0);
            let (mut writer, mut out) = (Columns::new(length), Vec::new());
            columns.iter().for_each(|column| writer.write(column, base, &mut out));
            let (mut reader, mut numbers) = (Columns::new(length), out.into_iter());
            for column in &columns {
                assert_eq!(reader.read(base, &mut numbers).unwrap(), *column);
            }
            assert_eq!(numbers.len(), 0);
        }
    }
}
