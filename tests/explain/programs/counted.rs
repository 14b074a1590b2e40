// A counted value of which one reference is never given back.
use std::rc::Rc;
use std::sync::Arc;

#[inline(never)]
fn look_at<T: Clone>(page: &T) {
    drop(page.clone());
}

#[inline(never)]
fn keep_forever<T: Clone>(page: &T) {
    std::mem::forget(page.clone()); // @rust
}

#[inline(never)]
fn use_page<T: Clone>(page: T) {
    look_at(&page);
    keep_forever(&page);
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("rc") => use_page(Rc::new([1u64; 8])),
        _ => use_page(Arc::new([1u64; 8])),
    }
    println!("done");
}
