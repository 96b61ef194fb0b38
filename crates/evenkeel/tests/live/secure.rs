//! Whole runs under Kerberos, with a real KDC.

use std::time::Duration;

use anyhow::{Result, ensure};
use evenkeel_lab::{Lab, Protection, Security};

use crate::clusters::{FAST, SLOW, assert_balanced, lopsided, set_limit};
use crate::shell::{Shell, assert_mentions};

const TICKET_LIFE: Duration = Duration::from_secs(30);
const KEY_INTERVAL: Duration = Duration::from_secs(10);

fn without_ticket(lab: &Lab) -> Result<Shell<'_>> {
    Ok(Shell::of(lab)?.env("KRB5CCNAME", format!("FILE:{}/none", lab.temp_dir()?.display())))
}

/// A ticket cache can record how far this machine's clock is from the KDC's, and the library adds that to it.
fn with_clock_an_hour_fast(lab: &Lab) -> Result<Shell<'_>> {
    let kerberos = lab.kerberos()?;
    let cache = kerberos.kinit(&kerberos.principal(), &kerberos.keytab())?;
    let old = std::fs::read(&cache)?;
    ensure!(old.starts_with(&[5, 3]), "the lab's KDC no longer writes version 3 of the cache's format");
    // Version 4 adds the header with that offset, and drops the second copy of the key's type.
    let number = |at: usize| old[at..at + 4].iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let skip_principal = |at| (0..=number(at + 4)).fold(at + 8, |at, _| at + 4 + number(at));
    let key = skip_principal(skip_principal(skip_principal(2)));
    let version_length_and_tag = [5, 4, 0, 12, 0, 1, 0, 8];
    let offset = [3600_u32.to_be_bytes(), [0; 4]].concat();
    std::fs::write(&cache, [&version_length_and_tag[..], &offset, &old[2..key], &old[key + 2..]].concat())?;
    Ok(Shell::of(lab)?.env("KRB5CCNAME", format!("FILE:{}", cache.display())))
}

#[test]
fn bad_logins_are_explained_and_a_ticket_cache_balances() -> Result<()> {
    let lab =
        lopsided(FAST).secure(Security { spnego: true, ..Security::new(Protection::Privacy) }).start()?;
    let (kerberos, before) = (lab.kerberos()?, lab.census()?);
    let (alice, keytab) = kerberos.add_user("alice")?;
    let with_her_keytab =
        |principal| format!("balance --principal {principal} --keytab {}", keytab.display());
    let shell = without_ticket(&lab)?;
    shell.refuses("balance", &["no Kerberos ticket", "kinit"])?;
    shell.refuses(&with_her_keytab(kerberos.principal()), &["has no key for hdfs/", "klist -k"])?;
    shell.refuses(&with_her_keytab(alice), &["superuser"])?;
    with_clock_an_hour_fast(&lab)?.refuses("balance", &["clocks", "NTP"])?;

    assert_mentions(&Shell::of(&lab)?.run("balance")?.exits(0).err, &["ticket cache", "keytab"]);
    assert_balanced(&lab, &before).map(drop)
}

#[test]
fn a_keytab_outlasts_tickets_and_block_keys_and_a_ticket_cache_stops_cleanly() -> Result<()> {
    let security = Security { ticket_lifetime: TICKET_LIFE, ..Security::new(Protection::Privacy) };
    let lab = lopsided(SLOW / 2).ha().secure(security).key_rotation(KEY_INTERVAL).start()?;
    let (kerberos, before) = (lab.kerberos()?, lab.census()?);
    // An open connection outlives its ticket, and a failover calls for a new one.
    let expire_and_fail_over = || {
        std::thread::sleep(TICKET_LIFE);
        lab.failover()
    };

    let login = format!("--principal {} --keytab {}", kerberos.principal(), kerberos.keytab().display());
    let shell = without_ticket(&lab)?;
    let mut running = shell.start_moving(&format!("balance {login}"))?;
    expire_and_fail_over()?;
    let replaced = lab.total_replaced()?;
    running.wait_until_it_says("carrying on")?;
    set_limit(&lab, FAST)?;
    running.wait()?.exits(0);
    assert!(lab.total_replaced()? > replaced);
    assert_balanced(&lab, &before)?;

    let shell = Shell::of(&lab)?;
    let running = shell.start_moving("balance --threshold 2 --max-rate 4KB/s")?;
    expire_and_fail_over()?;
    assert_mentions(&running.wait()?.exits(1).err, &["ticket cache", "ticket has expired", "kinit"]);
    lab.assert_unharmed(&before);
    Ok(())
}
