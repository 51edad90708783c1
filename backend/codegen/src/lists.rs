//! Many short lists in one allocation.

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
