// Loses 777 bytes under several frames of the standard library.
#[inline(never)]
fn lose(size: usize) {
    let buffer: Vec<u8> = Vec::with_capacity(size); // @lose
    unsafe { std::ptr::read_volatile(&buffer.as_ptr()) };
    std::mem::forget(buffer);
}

fn main() {
    lose(776 + std::env::args().count());
    println!("done");
}
