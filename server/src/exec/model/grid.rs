//! The arithmetic of a Cartesian topology. Ranks are numbered row by row.

#[derive(Clone)]
pub struct Grid(Vec<Axis>);

#[derive(Clone, Copy)]
struct Axis {
    length: i64,
    is_periodic: bool,
}

impl Grid {
    /// `None` unless it has exactly so many ranks. A program with a smaller grid is meant for a smaller world.
    pub fn new(lengths: &[i64], periods: &[i64], ranks: usize) -> Option<Grid> {
        let size = lengths.iter().try_fold(1_i64, |size, &it| size.checked_mul(it).filter(|_| it > 0))?;
        let axes =
            lengths.iter().zip(periods).map(|(&length, &period)| Axis { length, is_periodic: period != 0 });
        (size == ranks as i64).then(|| Grid(axes.collect()))
    }

    /// Fills in the lengths that are 0, as evenly as it can and longest first.
    pub fn balanced(ranks: i64, given: Vec<i64>) -> Option<Vec<i64>> {
        let mut fixed = given.iter().filter(|&&it| it != 0);
        let mut left = fixed.try_fold(ranks, |left, &it| (it > 0 && left % it == 0).then(|| left / it))?;
        let mut open = vec![1; given.iter().filter(|&&it| it == 0).count()];
        // With more prime factors than these sizes have, libraries choose differently.
        for prime in [13, 11, 7, 5, 3, 2].into_iter().filter(|_| (1..=16).contains(&ranks)) {
            while left % prime == 0 {
                *open.iter_mut().min()? *= prime;
                left /= prime;
            }
        }
        open.sort_unstable();
        given
            .into_iter()
            .map(|it| if it == 0 { open.pop() } else { Some(it) }.filter(|_| left == 1))
            .collect()
    }

    pub fn dimensions(&self) -> i64 {
        self.0.len() as i64
    }

    pub fn lengths(&self) -> Vec<i64> {
        self.0.iter().map(|axis| axis.length).collect()
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|axis| axis.length as usize).product()
    }

    pub fn coordinates(&self, rank: i64) -> Vec<i64> {
        let mut stride = self.size() as i64;
        let along = |axis: &Axis| {
            stride /= axis.length;
            rank / stride % axis.length
        };
        self.0.iter().map(along).collect()
    }

    /// `None` past an edge.
    pub fn rank_at(&self, coordinates: &[i64]) -> Option<i64> {
        self.0.iter().zip(coordinates).try_fold(0, |rank, (axis, &at)| {
            let is_inside = axis.is_periodic || (0..axis.length).contains(&at);
            is_inside.then(|| rank * axis.length + at.rem_euclid(axis.length))
        })
    }

    /// The rank that is so many steps along an axis. `None` past an edge.
    pub fn shifted(&self, rank: i64, axis: i64, steps: i64) -> Option<i64> {
        let mut there = self.coordinates(rank);
        *there.get_mut(axis as usize)? += steps;
        self.rank_at(&there)
    }

    /// The ranks that differ from `rank` only along the kept axes, and the grid that they form.
    pub fn part(&self, rank: usize, kept: &[i64]) -> (Vec<usize>, Grid) {
        let dropped =
            |rank: usize| self.coordinates(rank as i64).into_iter().zip(kept).filter(|(_, it)| **it == 0);
        let ranks = (0..self.size()).filter(|&other| dropped(other).eq(dropped(rank))).collect();
        (ranks, Grid(self.0.iter().zip(kept).filter(|(_, it)| **it != 0).map(|(axis, _)| *axis).collect()))
    }
}
