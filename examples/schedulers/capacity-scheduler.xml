<?xml version="1.0"?>
<configuration>
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>A,B</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.A.capacity</name>
    <value>75</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.B.capacity</name>
    <value>25</value>
  </property>
  <!-- One user in A may fill an idle cluster. B is held to its quarter. -->
  <property>
    <name>yarn.scheduler.capacity.root.A.user-limit-factor</name>
    <value>2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.B.maximum-capacity</name>
    <value>25</value>
  </property>
</configuration>
