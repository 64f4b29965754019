//! Reads a drawn digit with the model that build.rs compiled.

use std::ffi::{c_char, c_int, c_void, CStr};
use std::ptr::{null, null_mut};

/// `digits_args`, from the generated header.
#[repr(C)]
struct Args {
    dims: *const i64,
    inputs: *const *const f32,
    outputs: *const *mut f32,
    output_shapes: *const *mut i64,
    variables: *const *mut c_void,
    workspace: *mut c_void,
    threads: c_int,
    parallel_for: *const c_void,
    pool: *mut c_void,
}

extern "C" {
    fn digits_workspace_size(dims: *const i64, threads: c_int) -> usize;
    fn digits_run(args: *const Args) -> c_int;
    fn digits_strerror(status: c_int) -> *const c_char;
}

#[derive(Clone)]
#[repr(C, align(64))]
struct Line([u8; 64]);

fn classify(image: &[f32; 64]) -> Result<[f32; 10], &'static CStr> {
    let batch = 1;
    let mut probabilities = [0.0; 10];
    // Safety: each buffer has the size that the header gives for this batch, and outlives the call.
    unsafe {
        let mut workspace = vec![Line([0; 64]); digits_workspace_size(&batch, 1) / 64 + 1];
        let status = digits_run(&Args {
            dims: &batch,
            inputs: &image.as_ptr(),
            outputs: &probabilities.as_mut_ptr(),
            output_shapes: null(),
            variables: null(),
            workspace: workspace.as_mut_ptr().cast(),
            threads: 1,
            parallel_for: null(),
            pool: null_mut(),
        });
        match status {
            0 => Ok(probabilities),
            _ => Err(CStr::from_ptr(digits_strerror(status))),
        }
    }
}

fn main() {
    let drawing = concat!(
        "  ##### ", //
        "     ## ", //
        "     #  ", //
        "  ##### ", //
        "   ##   ", //
        "   #    ", //
        "  ##    ", //
        "  ##    ",
    );
    let image = std::array::from_fn(|i| if drawing.as_bytes()[i] == b'#' { 16.0 } else { 0.0 });
    let probabilities = classify(&image).unwrap();
    let best = (0..10).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
    println!("digit: {}", best.unwrap());
}
