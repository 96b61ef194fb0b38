#!/bin/bash
# Stands in for `java` in a container: a task goes to the host's pool of JVMs, and anything else to the real one.
[[ " $* " == *" org.apache.hadoop.mapred.YarnChild "* ]] || exec "$LAB_JAVA_HOME/bin/java" "$@"
for option; do [[ $option == @* ]] && break; done
for name in PWD USER CONTAINER_ID LOCAL_DIRS LOG_DIRS HADOOP_TOKEN_FILE_LOCATION; do
    environment+=",\"$name=${!name}\""
done
printf -v args ',"%s"' "${@: -4}"
exec 3<>"/dev/tcp/127.0.0.1/$LAB_POOL_PORT"
printf '%s\n{"call":"ReusedJvm.run","args":{"environment":[%s],"args":[%s]}}\n' "$option" "${environment#,}" "${args#,}" >&3
read -r reply <&3 && echo "$reply" >&2 && [[ $reply != *'"error"'* ]]
