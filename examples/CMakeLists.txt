voxwalk_add_folders()
