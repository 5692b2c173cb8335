//! Edits that tend to get past a parser's first checks, to the arithmetic behind them.

use fastrand::Rng;

#[rustfmt::skip]
const NUMBERS: [&str; 11] = [
    "0", "1", "-1", "65535", "4294967295", "9223372036854775807", "-9223372036854775808",
    "18446744073709551615", "1e308", "null", "ffffffffffffff",
];

pub fn mutate(input: &mut Vec<u8>, random: &mut Rng) {
    let Some(at) = random.choice(0..input.len()) else { return };
    let run = |from: usize, is: fn(&u8) -> bool| {
        from + input[from..].iter().take_while(|it| is(it)).count()
    };
    let line = || {
        let start = input.len().min(run(at, |&it| it != b'\n') + 1);
        start..input.len().min(run(start, |&it| it != b'\n') + 1)
    };
    let word = |bytes: usize| at / bytes * bytes..input.len().min(at / bytes * bytes + bytes);
    let (place, with): (_, Vec<u8>) = match random.u8(..16) {
        0..6 => {
            let start = run(at, |it| !it.is_ascii_digit());
            (start..run(start, u8::is_ascii_digit), NUMBERS[random.usize(..NUMBERS.len())].into())
        }
        6..9 => {
            let place = word(1 << random.u8(..4));
            (place.clone(), vec![if random.bool() { 0xff } else { 0 }; place.len()])
        }
        9..11 => (word(1), vec![input[at] ^ 1 << random.u8(..8)]),
        11..13 => (word(1), vec![input[random.usize(..input.len())]]),
        13 => (line(), Vec::new()),
        14 => (line(), input[line()].repeat(2)),
        _ => (at..input.len(), Vec::new()),
    };
    input.splice(place, with);
}
