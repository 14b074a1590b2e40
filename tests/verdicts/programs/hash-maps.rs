// Keeps maps of many sizes, and with "dropped" forgets them.
use std::collections::HashMap;

static mut KEPT: Option<Vec<HashMap<u32, Box<u64>>>> = None;

fn main() {
    let maps = (0..14)
        .map(|bits| (0..1 << bits).map(|key| (key, Box::new(7))).collect())
        .collect();
    if std::env::args().nth(1).unwrap() == "held" {
        unsafe { KEPT = Some(maps) };
    } else {
        std::mem::forget(maps);
    }
}
