#!/bin/sh
# Stands in for another system's C compiler and archiver. A type check links nothing, so empty files will do.
for argument; do
  case $previous:$argument in
    *:-Fo*) : >"${argument#-Fo}" ;;
    *:-out:*) : >"${argument#-out:}" ;;
    -o:* | *.a) : >"$argument" ;;
  esac
  previous=$argument
done
