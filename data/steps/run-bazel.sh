#!/bin/bash
# run-bazel.sh fetch|build BINARY OPTIONS TARGETS
set -e -o pipefail
phase=$1 binary=$2
read -rd '' -a options <<<"$3" || true
read -rd '' -a targets <<<"$4" || true

# With no server, the JVM ends with the step.
startup=(--batch --output_user_root=/build/bazel)
if [ -n "$binary" ]; then
  binary=/build/src/$binary
else
  binary=bazel
  export JAVA_HOME=/usr/lib/jvm/default-java
  # Without it, Debian's build cannot unpack a tar archive.
  startup+=(--host_jvm_args=-Xbootclasspath/a:/usr/share/java/commons-io.jar)
  # Debian's JVM has no certificates until a package script makes them.
  if [ -n "$SSL_CERT_FILE" ]; then
    openssl pkcs12 -export -nokeys -jdktrust anyExtendedKeyUsage -passout pass:public -in "$SSL_CERT_FILE" -out /dev/shm/trusted
    startup+=(--host_jvm_args=-Djavax.net.ssl.trustStore{=/dev/shm/trusted,Password=public})
  fi
fi

# By default, Bazel builds for the machine that its JVM is on.
case $(uname -m) in
  x86_64) cpu=k8 ;;
  aarch64) cpu=aarch64 ;;
  *) cpu=arm ;;
esac
common=(--cpu="$cpu" --host_cpu="$cpu" --jobs="$T4P_JOBS" --spawn_strategy=local --color=no --curses=no)
if [ "$phase" = fetch ]; then
  # Unlike `bazel fetch`, this takes only what these options need.
  common+=(--nobuild --repository_cache="$T4P_DOWNLOADS")
else
  common+=(--nofetch)
  # A restarted step has a clean layer, and gets its completed actions from this cache.
  if [ -n "${T4P_RESUME:-}" ]; then common+=(--disk_cache="$T4P_RESUME/bazel"); fi
fi
exec "$binary" "${startup[@]}" build "${common[@]}" "${options[@]}" -- "${targets[@]}"
