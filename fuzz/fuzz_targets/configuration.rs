#![no_main]

use std::time::Duration;

use evenkeel_hadoop::config::Configuration;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(configuration) = Configuration::parse(text) else { return };
    for key in configuration.keys_under("") {
        let _ = (configuration.get_bool(key), configuration.get_u64(key), configuration.get_size(key));
        let _ = configuration.get_duration(key, Duration::from_secs(1));
    }
    match configuration.nameservices() {
        Ok(found) => assert!(!found.is_empty() && found.iter().all(|each| !each.namenodes.is_empty())),
        Err(error) => assert!(!error.to_string().contains('\n')),
    }
});
