inlier_program(reference_planner reference_planner.cpp inlier::pipeline)
