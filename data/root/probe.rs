// Built by the target's rustc and by its native replacement.
fn main() {
    let sum: f64 = [3.0_f64, 4.0].iter().map(|side| side * side).sum();
    let length = std::thread::spawn(move || sum.sqrt()).join().unwrap();
    println!("{} {} {}", length, std::mem::size_of::<usize>(), std::env::consts::ARCH);
}
