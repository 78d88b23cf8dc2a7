# Runs a command in a sandbox that ends when this script does. If the command leaves something running, the script
# reports the command's exit code on its own input, which is a pipe to the daemon, and stays until the rest has gone.
#
# Under the name horon-terminal its output is a terminal, which the command gets for a session of its own. Were it
# bubblewrap's too, Ctrl-C would end the sandbox.

exec 3>&2 2>/dev/null
if [ "$0" = horon-terminal ]; then
  (exec "$(command -pv setsid || echo setsid)" -c "$@" <&1 2>&3 3>&-)
else
  (exec "$@" </dev/null 2>&3 3>&-)
fi
code=$?
# This reaches every process of the sandbox but the first and this one.
kill -s 0 -- -1 || exit $code
echo $code >&0
for pause in 0.01 0.02 0.05 0.1 0.1 0.1; do
  command -p sleep $pause || sleep $pause
  kill -s 0 -- -1 || exit $code
done
while kill -s 0 -- -1; do
  command -p sleep 1 || sleep 1 || break
done
exit $code
