# Ends a command, and all that it started, if the daemon dies. Its input is a pipe from the daemon, with these lines:
#   a number    the command's first process, which leads a session of its own
#   release     all has ended
#   end         end what is left
# The end of the pipe without either word means that the daemon has died. $1 begins the paths of its cleanup notes.

notes=$1
leader=
while read -r word; do
  case $word in
    release) exit ;;
    end) break ;;
    *) leader=$word ;;
  esac
done

# Finds the session's processes, also in other groups, as `timeout` makes, and the sessions that those have started.
gather() {
  members=" "
  for stat in /proc/[0-9]*/stat; do
    read -r line <"$stat" || continue
    set -- ${line##*) }
    state=$1 parent=$2 session=$4
    case $sessions in
      *" $session "*) ;;
      *) case $members in *" $parent "*) sessions="$sessions$session " ;; *) continue ;; esac ;;
    esac
    [ "$state" = Z ] || members="$members${line%% *} "
  done
}

# Succeeds if anybody was there to get it.
signal() {
  known=
  while [ "$known" != "$sessions" ]; do
    known=$sessions
    gather
  done
  kill -s "$1" -- "-$leader" $members
  reached=$?
  # `kill` counts the dead that nobody has collected yet.
  if [ -e /proc/self/stat ]; then [ "$members" != " " ]; else return $reached; fi
}

# A note is taken first, so that only one of the tethers, or the next daemon, removes what it names.
clear_litter() {
  for note in "$notes"*.file "$notes"*.folder; do
    litter=$(readlink "$note") && rm "$note" || continue
    case $note in
      *.file) rm -f "$litter" ;;
      *) rmdir "$litter" ;;
    esac
  done
}

sessions=" $leader "
if [ -n "$leader" ] && signal TERM; then
  sleep 0.1
  signal 0 && { sleep 0.9; signal KILL; }
fi
[ "$word" != end ] && [ -n "$notes" ] && clear_litter
