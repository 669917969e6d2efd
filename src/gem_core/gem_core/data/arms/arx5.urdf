<?xml version="1.0"?>
<!-- ARX X5: the kinematics, limits and link masses of the arx5-sdk project, with cylinders for shapes. -->
<robot name="arx5">
  <link name="link0">
    <inertial><origin xyz="0 0 0.03015" rpy="0 0 0"/><mass value="0.428"/><inertia ixx="0.000239" iyy="0.000239" izz="0.000219" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.03015" rpy="0 0 0"/><geometry><cylinder radius="0.032" length="0.060"/></geometry></visual>
    <collision><origin xyz="0 0 0.03015" rpy="0 0 0"/><geometry><cylinder radius="0.032" length="0.060"/></geometry></collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="link0"/><child link="link1"/>
    <origin xyz="0 0 0.0603" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.14" upper="2.618" velocity="5" effort="30"/>
  </joint>
  <link name="link1">
    <inertial><origin xyz="0.01 0 0.0201" rpy="0 0.46165558 0"/><mass value="0.064"/><inertia ixx="0.000025" iyy="0.000025" izz="0.000029" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.01 0 0.0201" rpy="0 0.46165558 0"/><geometry><cylinder radius="0.03" length="0.045"/></geometry></visual>
    <collision><origin xyz="0.01 0 0.0201" rpy="0 0.46165558 0"/><geometry><cylinder radius="0.03" length="0.045"/></geometry></collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0.02 0 0.0402" rpy="0 0 0"/>
    <axis xyz="0 1 0"/><limit lower="-0.05" upper="3.5" velocity="5" effort="40"/>
  </joint>
  <link name="link2">
    <inertial><origin xyz="-0.132 0 0" rpy="0 1.57079633 3.14159265"/><mass value="1.165"/><inertia ixx="0.006995" iyy="0.006995" izz="0.000457" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.132 0 0" rpy="0 1.57079633 3.14159265"/><geometry><cylinder radius="0.028" length="0.264"/></geometry></visual>
    <collision><origin xyz="-0.132 0 0" rpy="0 1.57079633 3.14159265"/><geometry><cylinder radius="0.028" length="0.264"/></geometry></collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="-0.264 0 0" rpy="-3.14159265 0 0"/>
    <axis xyz="0 1 0"/><limit lower="-0.1" upper="3.2" velocity="5.5" effort="30"/>
  </joint>
  <link name="link3">
    <inertial><origin xyz="0.1225 0 -0.028" rpy="0 1.7955075 0"/><mass value="0.546"/><inertia ixx="0.002966" iyy="0.002966" izz="0.000185" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.1225 0 -0.028" rpy="0 1.7955075 0"/><geometry><cylinder radius="0.026" length="0.251"/></geometry></visual>
    <collision><origin xyz="0.1225 0 -0.028" rpy="0 1.7955075 0"/><geometry><cylinder radius="0.026" length="0.251"/></geometry></collision>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="0.245 0 -0.056" rpy="0 0 0"/>
    <axis xyz="0 1 0"/><limit lower="-1.6" upper="1.55" velocity="5.5" effort="15"/>
  </joint>
  <link name="link4">
    <inertial><origin xyz="0.032875 -0.0005 -0.04125" rpy="0 2.46864582 -0.01520795"/><mass value="0.081"/><inertia ixx="0.000087" iyy="0.000087" izz="0.000023" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.032875 -0.0005 -0.04125" rpy="0 2.46864582 -0.01520795"/><geometry><cylinder radius="0.024" length="0.106"/></geometry></visual>
    <collision><origin xyz="0.032875 -0.0005 -0.04125" rpy="0 2.46864582 -0.01520795"/><geometry><cylinder radius="0.024" length="0.106"/></geometry></collision>
  </link>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="0.06575 -0.001 -0.0825" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.57" upper="1.57" velocity="5" effort="10"/>
  </joint>
  <link name="link5">
    <inertial><origin xyz="0.014225 0 0.04125" rpy="0 0.33207815 0"/><mass value="0.655"/><inertia ixx="0.000526" iyy="0.000526" izz="0.000221" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.014225 0 0.04125" rpy="0 0.33207815 0"/><geometry><cylinder radius="0.026" length="0.087"/></geometry></visual>
    <collision><origin xyz="0.014225 0 0.04125" rpy="0 0.33207815 0"/><geometry><cylinder radius="0.026" length="0.087"/></geometry></collision>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/>
    <origin xyz="0.02845 0 0.0825" rpy="-3.14159265 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-2" upper="2" velocity="5" effort="10"/>
  </joint>
  <link name="link6">
    <inertial><mass value="0.1"/><inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
</robot>
