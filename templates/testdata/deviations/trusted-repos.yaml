- case: validation_with_registry_reject_constraint::image_from_registry_part_of_the_reject_list
  in: message
  reason: &each Each container is a finding of its own, where the module joins their images in one list.
- case: validation_with_image_allow_constraint::image_not_part_of_the_allow_list
  in: message
  reason: *each
- case: validation_with_image_allow_constraint::image_with_implicit_tag_latest_not_part_of_the_allow_list
  in: message
  reason: *each
- case: validation_with_image_reject_constraint::image_not_part_of_the_reject_list
  in: message
  reason: *each
- case: validation_with_image_reject_constraint::image_part_of_the_reject_list
  in: message
  reason: *each
- case: validation_with_image_reject_constraint::image_from_dockerio_with_any_tag_part_of_the_reject_list
  in: message
  reason: *each
- case: validation_with_image_reject_constraint::image_with_implicit_tag_latest_part_of_the_reject_list
  in: message
  reason: *each
