#![no_main]

#[path = "../../tests/support/any_logs.rs"]
mod any_logs;

libfuzzer_sys::fuzz_target!(|logs: &[u8]| any_logs::check(logs));
