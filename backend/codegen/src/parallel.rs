//! Shares independent work among threads, with the result that one thread would give.

use std::sync::Mutex;

/// Applies `work` to each item and its index. Of several errors, the earliest item's is given.
pub fn map<T: Send, R: Send, E: Send>(
    items: Vec<T>,
    threads: usize,
    work: impl Fn(usize, T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let helpers = threads.min(items.len()).saturating_sub(1);
    let items = items.into_iter().enumerate();
    if helpers == 0 {
        return items.map(|(index, item)| work(index, item)).collect();
    }
    let queue = Mutex::new(items);
    let drain = || -> Vec<_> {
        let next = || queue.lock().expect("taking an item does not panic").next();
        std::iter::from_fn(next).map(|(index, item)| (index, work(index, item))).collect()
    };
    let mut results = std::thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (0..helpers).filter_map(start).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

#[cfg(test)]
mod tests {
    use super::map;

    #[test]
    fn results_keep_their_order_and_the_earliest_error_wins() {
        for threads in [0, 1, 4] {
            let squares =
                map((0..50).collect(), threads, |index, item: usize| Ok::<_, ()>(index * item));
            assert_eq!(squares, Ok((0..50).map(|item| item * item).collect()));
            let refuse = |index, ()| if index % 10 == 7 { Err(index) } else { Ok(()) };
            assert_eq!(map(vec![(); 50], threads, refuse), Err(7));
        }
    }
}
