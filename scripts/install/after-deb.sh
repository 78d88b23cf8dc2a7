#!/bin/sh
# The .deb's postinst. It runs as root, whom AppArmor does not restrict, so it cannot try the sandbox as a user would.
# It only advises: the system's security policy is its owner's to change.
[ "$1" = configure ] || exit 0
grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns || exit 0
if grep -qsE '^[^#]*/usr/bin/bwrap.*\{' /etc/apparmor.d/*; then exit 0; fi
cat <<'STEPS'
AppArmor keeps Horon's sandbox from starting here, so each command will ask first. To make the sandbox work, run:
  sudo apt-get update && sudo apt-get install -y apparmor-profiles
  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo sed -i 's/(attach_disconnected)/(attach_disconnected,mediate_deleted)/' /etc/apparmor.d/bwrap-userns-restrict
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
Then check it with: horon-agent doctor
STEPS
