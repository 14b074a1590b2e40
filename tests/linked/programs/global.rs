// Has a global allocator: an arena, or as --cfg says. Loses one block of 77 bytes in lose().
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[repr(align(4096))]
struct Arena([u8; 1 << 20]);

static mut ARENA: Arena = Arena([0; 1 << 20]);
static USED: AtomicUsize = AtomicUsize::new(0);
static FREED: AtomicUsize = AtomicUsize::new(0);

extern "C" {
    fn _rjem_mallocx(size: usize, flags: i32) -> *mut u8;
    fn _rjem_sdallocx(block: *mut u8, size: usize, flags: i32);
}

struct Own;

unsafe impl GlobalAlloc for Own {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let start = USED.fetch_add(layout.size() + layout.align(), Relaxed);
        #[cfg(counting)]
        return System.alloc(layout);
        #[cfg(jemalloc)]
        return _rjem_mallocx(layout.size(), layout.align().trailing_zeros() as i32);
        #[cfg(not(any(counting, jemalloc)))]
        return (std::ptr::addr_of_mut!(ARENA) as *mut u8).add((start + layout.align() - 1) & !(layout.align() - 1));
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        FREED.fetch_add(layout.size(), Relaxed);
        #[cfg(counting)]
        System.dealloc(block, layout);
        #[cfg(jemalloc)]
        _rjem_sdallocx(block, layout.size(), layout.align().trailing_zeros() as i32);
    }
}

#[global_allocator]
static OWN: Own = Own;

static mut KEPT: Vec<String> = Vec::new();

#[no_mangle]
#[inline(never)]
fn lose() {
    let block = Box::into_raw(Box::new([1u8; 77]));
    unsafe { std::arch::asm!("/* {0} */", in(reg) block) };
}

fn main() {
    let mut words: Vec<String> = (0..100).map(|number| format!("word {}", number)).collect();
    words.retain(|word| word.ends_with('7'));
    unsafe { KEPT = words };
    lose();
    println!("done");
}
