// Forgets a box and a vector, and keeps a string. test-basics.c knows the lines.

static mut KEPT: Option<String> = None;

#[inline(never)]
fn forget() {
    std::mem::forget(black_box(Box::new([1u8; 40])));
    std::mem::forget(black_box(Vec::<u32>::with_capacity(100)));
}

fn main() {
    unsafe { KEPT = Some(black_box("kept").to_string()) };
    forget();
}

// Debian 12's Rust does not have std::hint::black_box yet.
fn black_box<T>(value: T) -> T {
    let value = std::mem::ManuallyDrop::new(value);
    unsafe { std::ptr::read_volatile(&*value) }
}
