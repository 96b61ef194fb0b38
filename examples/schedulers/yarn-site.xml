<?xml version="1.0"?>
<configuration>
  <!-- Capacity takes back what a queue has borrowed. -->
  <property>
    <name>yarn.resourcemanager.scheduler.monitor.enable</name>
    <value>true</value>
  </property>
</configuration>
