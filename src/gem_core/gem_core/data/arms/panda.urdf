<?xml version="1.0"?>
<!-- Franka Emika Panda: the published kinematics, limits and link masses, with cylinders for shapes. -->
<robot name="panda">
  <link name="panda_link0">
    <inertial><origin xyz="0 0 0.1665" rpy="0 0 0"/><mass value="0.63"/><inertia ixx="0.0064" iyy="0.0064" izz="0.0011" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.1665" rpy="0 0 0"/><geometry><cylinder radius="0.06" length="0.333"/></geometry></visual>
    <collision><origin xyz="0 0 0.1665" rpy="0 0 0"/><geometry><cylinder radius="0.06" length="0.333"/></geometry></collision>
  </link>
  <joint name="panda_joint1" type="revolute">
    <parent link="panda_link0"/><child link="panda_link1"/>
    <origin xyz="0 0 0.333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87"/>
  </joint>
  <link name="panda_link1">
    <inertial><origin xyz="0 0 0" rpy="0 0 0"/><mass value="4.97"/><inertia ixx="0.0115" iyy="0.0115" izz="0.0089" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.06" length="0.130"/></geometry></visual>
    <collision><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.06" length="0.130"/></geometry></collision>
  </link>
  <joint name="panda_joint2" type="revolute">
    <parent link="panda_link1"/><child link="panda_link2"/>
    <origin xyz="0 0 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-1.7628" upper="1.7628" velocity="2.175" effort="87"/>
  </joint>
  <link name="panda_link2">
    <inertial><origin xyz="0 -0.158 0" rpy="0 1.57079633 -1.57079633"/><mass value="0.65"/><inertia ixx="0.0059" iyy="0.0059" izz="0.0010" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.158 0" rpy="0 1.57079633 -1.57079633"/><geometry><cylinder radius="0.055" length="0.316"/></geometry></visual>
    <collision><origin xyz="0 -0.158 0" rpy="0 1.57079633 -1.57079633"/><geometry><cylinder radius="0.055" length="0.316"/></geometry></collision>
  </link>
  <joint name="panda_joint3" type="revolute">
    <parent link="panda_link2"/><child link="panda_link3"/>
    <origin xyz="0 -0.316 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87"/>
  </joint>
  <link name="panda_link3">
    <inertial><origin xyz="0.04125 0 0" rpy="0 1.57079633 0"/><mass value="3.23"/><inertia ixx="0.0043" iyy="0.0043" izz="0.0049" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.04125 0 0" rpy="0 1.57079633 0"/><geometry><cylinder radius="0.055" length="0.083"/></geometry></visual>
    <collision><origin xyz="0.04125 0 0" rpy="0 1.57079633 0"/><geometry><cylinder radius="0.055" length="0.083"/></geometry></collision>
  </link>
  <joint name="panda_joint4" type="revolute">
    <parent link="panda_link3"/><child link="panda_link4"/>
    <origin xyz="0.0825 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.0718" upper="-0.0698" velocity="2.175" effort="87"/>
  </joint>
  <link name="panda_link4">
    <inertial><origin xyz="-0.04125 0.192 0" rpy="0 1.57079633 1.78242314"/><mass value="3.59"/><inertia ixx="0.0484" iyy="0.0484" izz="0.0045" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.04125 0.192 0" rpy="0 1.57079633 1.78242314"/><geometry><cylinder radius="0.05" length="0.393"/></geometry></visual>
    <collision><origin xyz="-0.04125 0.192 0" rpy="0 1.57079633 1.78242314"/><geometry><cylinder radius="0.05" length="0.393"/></geometry></collision>
  </link>
  <joint name="panda_joint5" type="revolute">
    <parent link="panda_link4"/><child link="panda_link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12"/>
  </joint>
  <link name="panda_link5">
    <inertial><origin xyz="0 0 0" rpy="0 0 0"/><mass value="1.23"/><inertia ixx="0.0017" iyy="0.0017" izz="0.0014" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.048" length="0.100"/></geometry></visual>
    <collision><origin xyz="0 0 0" rpy="0 0 0"/><geometry><cylinder radius="0.048" length="0.100"/></geometry></collision>
  </link>
  <joint name="panda_joint6" type="revolute">
    <parent link="panda_link5"/><child link="panda_link6"/>
    <origin xyz="0 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-0.0175" upper="3.7525" velocity="2.61" effort="12"/>
  </joint>
  <link name="panda_link6">
    <inertial><origin xyz="0.044 0 0" rpy="0 1.57079633 0"/><mass value="1.67"/><inertia ixx="0.0019" iyy="0.0019" izz="0.0016" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.044 0 0" rpy="0 1.57079633 0"/><geometry><cylinder radius="0.044" length="0.088"/></geometry></visual>
    <collision><origin xyz="0.044 0 0" rpy="0 1.57079633 0"/><geometry><cylinder radius="0.044" length="0.088"/></geometry></collision>
  </link>
  <joint name="panda_joint7" type="revolute">
    <parent link="panda_link6"/><child link="panda_link7"/>
    <origin xyz="0.088 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12"/>
  </joint>
  <link name="panda_link7">
    <inertial><origin xyz="0 0 0.0535" rpy="0 0 0"/><mass value="0.74"/><inertia ixx="0.0010" iyy="0.0010" izz="0.0007" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.0535" rpy="0 0 0"/><geometry><cylinder radius="0.042" length="0.107"/></geometry></visual>
    <collision><origin xyz="0 0 0.0535" rpy="0 0 0"/><geometry><cylinder radius="0.042" length="0.107"/></geometry></collision>
  </link>
  <joint name="panda_joint8" type="fixed">
    <parent link="panda_link7"/><child link="panda_link8"/>
    <origin xyz="0 0 0.107" rpy="0 0 0"/>
  </joint>
  <link name="panda_link8"/>
</robot>
