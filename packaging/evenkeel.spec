# packaging/build stages the files and defines the our_* macros.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w9.gzdio

Name: evenkeel
Version: %{our_version}
Release: 1
Summary: %{our_summary}
License: Apache-2.0
AutoReqProv: no
Requires: glibc >= %{our_glibc}
Requires(pre): shadow-utils
Recommends: krb5-libs, tzdata

%description
%{our_description}

%install
cp -a %{staged}/. %{buildroot}

%pre
getent passwd evenkeel >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/evenkeel --shell /sbin/nologin evenkeel

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl disable --now evenkeel.service || true
fi

%posttrans
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload && systemctl try-restart evenkeel.service || true
fi

%files
%dir /etc/evenkeel
%config(noreplace) /etc/evenkeel/*
/usr/bin/evenkeel
/usr/lib/systemd/system/evenkeel.service
/usr/share/bash-completion/completions/evenkeel
/usr/share/fish/vendor_completions.d/evenkeel.fish
/usr/share/zsh/site-functions/_evenkeel
/usr/share/evenkeel
%doc /usr/share/doc/evenkeel
%doc /usr/share/man/man1/*
