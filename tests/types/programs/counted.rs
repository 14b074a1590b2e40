use std::{cell::RefCell, rc::Rc, sync::Arc};

struct Node {
    parent: RefCell<Option<Rc<Node>>>,
    children: RefCell<Vec<Rc<Node>>>,
}

struct Settings([u64; 5]);

#[inline(never)]
fn lose_cycle() {
    let node = || Rc::new(Node { parent: RefCell::new(None), children: RefCell::new(vec![]) });
    let (parent, child) = (node(), node());
    *child.parent.borrow_mut() = Some(parent.clone());
    parent.children.borrow_mut().push(child);
}

#[inline(never)]
fn lose_shared() {
    let settings = Arc::new(Settings([7; 5]));
    std::mem::forget(black_box([settings.clone(), settings]));
}

#[inline(never)]
fn lose_numbers() {
    std::mem::forget(black_box(vec![1.5f64; 9]));
}

fn main() {
    std::thread::spawn(|| {
        for _ in 0..10 {
            lose_cycle();
            lose_shared();
            lose_numbers();
        }
    })
    .join()
    .unwrap();
}

// Debian 12's Rust does not have std::hint::black_box yet.
fn black_box<T>(value: T) -> T {
    let value = std::mem::ManuallyDrop::new(value);
    unsafe { std::ptr::read_volatile(&*value) }
}
