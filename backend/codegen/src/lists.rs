//! Many short lists in one allocation, and edits of a long one that need no copy of it.

/// A list for each number below some count.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Groups the pairs by their numbers, keeping their order.
    pub fn group(count: usize, pairs: &[(u32, T)]) -> Self {
        let Some(&(_, filler)) = pairs.first() else { return Self::default() };
        let mut starts = vec![0; count + 2];
        for &(number, _) in pairs {
            starts[number as usize + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = vec![filler; pairs.len()];
        for &(number, item) in pairs {
            let next = &mut starts[number as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Self { starts, items }
    }

    #[inline]
    pub fn of(&self, number: usize) -> &[T] {
        match self.starts.get(number..number + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// Puts each item before the one at its index, moving each old one once. The indices are in order.
pub fn insert_all<T: Copy>(items: &mut Vec<T>, insertions: &[(usize, T)]) {
    let mut end = items.len();
    items.extend(insertions.iter().map(|insertion| insertion.1));
    for (earlier, &(index, item)) in insertions.iter().enumerate().rev() {
        items.copy_within(index..end, index + earlier + 1);
        items[index + earlier] = item;
        end = index;
    }
}

/// Gives each place the item that was at its entry of `sources`, which lists every place once.
pub fn permute<T: Copy>(items: &mut [T], sources: &mut [u32]) {
    for start in 0..items.len() {
        if sources[start] as usize == start {
            continue;
        }
        let (first, mut to) = (items[start], start);
        loop {
            let from = std::mem::replace(&mut sources[to], to as u32) as usize;
            if from == start {
                break;
            }
            (items[to], to) = (items[from], from);
        }
        items[to] = first;
    }
}

#[cfg(test)]
mod tests {
    use super::{insert_all, permute};

    #[test]
    fn insertions_keep_their_order_at_any_index() {
        let mut items = vec!['b', 'e'];
        insert_all(&mut items, &[(0, 'a'), (1, 'c'), (1, 'd'), (2, 'f')]);
        assert_eq!(String::from_iter(items), "abcdef");
    }

    #[test]
    fn each_place_gets_the_item_of_its_source() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in 0..40 {
            let (mut items, mut sources): (Vec<u32>, Vec<u32>) =
                (0..len).map(|it| (it, it)).unzip();
            rng.shuffle(&mut sources);
            permute(&mut items, &mut sources.clone());
            assert_eq!(items, sources);
        }
    }
}
