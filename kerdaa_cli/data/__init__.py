"""From files, arrays or data frames to a Study: readers, tool layouts, the join by ID, transforms."""
