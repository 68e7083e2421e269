# The referee's settings. The variables of _setup.sh override this file, and launch arguments override both.
# A line that starts with `#name:` shows a setting that is unset. docs/reference/settings.md lists every range.
/**:
  ros__parameters:
    # ---- The run ----
    # Whether the UAVs are simulated or real. One of: sim, hardware.
    mode: "sim"
    # The team's name, for the logs and the ranking. Variable: TEAM_NAME.
    team_name: "team"
    # The world's name, such as icuas26_1 or empty. Variable: ENV_NAME.
    #world: "icuas26_1"
    # How many UAVs fly. Variable: NUM_ROBOTS.
    #num_robots: 5
    # The UAVs' names, when they are not cf_1, cf_2 and so on.
    #uav_names: ["cf231", "cf232"]
    # The radio range: the longest link. [m] Variable: COMM_RANGE.
    comm_range: 70.0
    # The package with the worlds. Unset: icuas26_competition, or ours.
    #competition_dir: "~/ros2_ws/src/icuas26_competition"
    # The file with base and pads. Unset: found from the world's name. Variable: CHARGING_FILE.
    #charging_file: "charging_icuas26_1.yaml"
    # The file with the AGV's route. Unset: found from the world's name. Variable: AGV_PATH.
    #agv_path_file: "AGV_path_icuas26_1.yaml"
    # Where logs and recordings go.
    results_dir: "results"
    # The weights of the unofficial score. Unset: config/scoring.yaml.
    #scoring_file: "my_scoring.yaml"
    # Write the JSON log beside the text log.
    json_log: true
    # Write a recording from which the run can be judged again.
    record: true
    # Send the true markers, pads and obstacles to an RViz on another machine. Teams can read them.
    remote_rviz: false
    # How often links are judged and events logged. [Hz]
    eval_rate: 5.0

    # ---- Time ----
    # The run ends with M1 after this long. [s]
    mission_timeout: 3600.0
    # In simulation, M4 ends a run with no take-off by then. [s]
    start_timeout: 600.0
    # Whether a simulator's time is used. One of: auto, wall.
    clock: "auto"
    # An outage this long ends the run with C4. [s]
    disconnection_timeout: 60.0
    # An agent or camera that is silent this long gets a W1. [s]
    timeout_threshold: 2.0

    # ---- Base, landing and bounds ----
    # The base, as [x1, y1, x2, y2]. Unset: from the charging file. [m]
    #charging_area: [-1.5, -1.5, 1.5, 1.5]
    # A UAV above this height has left the base. [m]
    height_sensitivity: 0.25
    # How long a UAV must rest to have landed. [s]
    landing_dwell: 0.5
    # The allowed area, as [x1, y1, x2, y2]. Unset: the map, base and route. [m]
    #bounds: [-10.0, -10.0, 10.0, 10.0]
    # The highest allowed height. Unset: none. [m]
    #ceiling: 6.0

    # ---- Collisions ----
    # Whether X1 is for coming near, for jumps to the origin, or both. One of: proximity, glitch, both.
    collision_method: "both"
    # Whether collisions are with the mesh or the map. One of: mesh, octomap.
    collision_geometry: "mesh"
    # A UAV this close to an obstacle gets an X1. 0 turns it off. [m]
    collision_radius: 0.15
    # Takes the place of collision_radius over a pad. [m]
    hull_radius: 0.06
    # Every X1 voids the run, also a touch or a close pass.
    x1_voids: false
    # Nothing at or below this height is an obstacle. [m]
    min_obstacle_z: 0.3
    # This many jumps to the origin are a crash.
    glitch_threshold: 5
    # How near the origin a jump must end. [m]
    glitch_origin_radius: 0.05

    # ---- Battery and hardware ----
    # A lower battery is a T1. Unset: 20 percent in simulation, 3.1 volts on hardware. Variable: MIN_BATTERY.
    #min_battery: 20.0
    # A battery at this level is fresh again. [V]
    battery_clear_voltage: 3.9
    # On hardware, a faster UAV gets a W1. [m/s] Variable: MAX_VEL.
    max_vel: 1.0
    # On hardware, UAVs closer in the plane get a W1. [m] Variable: MIN_HOR_DIST.
    min_hor_dist: 0.3
    # Where the safety node reads voltage. One of: status, radio.
    voltage_source: "status"
    # One cflib address per UAV, for voltage_source radio.
    #radio_uris: ["radio://0/80/2M/E7E7E7E701"]

    # ---- Markers: any id outside both ranges is a decoy ----
    # The lowest id of a target marker.
    target_id_min: 0
    # The highest id of a target marker.
    target_id_max: 10
    # The lowest id of a landing marker.
    landing_id_min: 11
    # The highest id of a landing marker.
    landing_id_max: 20

    # ---- Topics: {uav} stands for each UAV's name ----
    # Each UAV's PoseStamped or Odometry; or /poses, or /tf.
    pose_topic: "/{uav}/pose"
    # Each UAV's BatteryState, in simulation.
    battery_topic: "/{uav}/battery_status"
    # Each UAV's Status, on hardware.
    status_topic: "/{uav}/status"
    # Each UAV's Image, on hardware.
    image_topic: "/{uav}/image"
    # The AGV's Point.
    agv_topic: "/AGV/pose"
    # The simulator's Clock, if it is bridged.
    clock_topic: "/clock"
    # The team's marker reports, as TargetInfo.
    target_topic: "/target_found"
    # The team's Bool that ends the mission.
    mission_done_topic: "/mission_done"
    # The recall: our Bool that calls the UAVs home.
    return_topic: "/return_to_base"
