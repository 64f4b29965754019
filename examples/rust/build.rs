use std::{env, process::Command};

const MODEL: &str = "../digits/digits.pb";

fn main() {
    let folder = env::var("OUT_DIR").unwrap();
    let status = Command::new("ingot")
        .args(["compile", MODEL, "--name", "digits"])
        .args(["--feed", "image=batch,8,8,1", "--fetch", "probabilities"])
        .args(["--target", &env::var("TARGET").unwrap()])
        .args(["-o", &format!("{folder}/libdigits.a")])
        .status()
        .expect("ingot is not on the PATH");
    assert!(status.success());
    println!("cargo:rerun-if-changed={MODEL}");
    println!("cargo:rustc-link-search=native={folder}");
    println!("cargo:rustc-link-lib=static=digits");
}
